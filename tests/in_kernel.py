"""Run by test_chapters.py inside a chapter's kernel, after its last cell."""


def _probe(solutions, slips):
    from kernel import explorers, stops

    from fhlib.exercises import report

    for widget in explorers():
        first, defaults = widget.picture.value, widget.values
        for name, control in widget.controls.items():
            values, pictures = stops(control), set()
            for value in (values[0], values[len(values) // 2], values[-1], defaults[name]):
                control.value = value
                assert not widget.problem.value, (widget.alt, widget.values, widget.problem.value)
                pictures.add(bytes(widget.picture.value))
            assert len(pictures) > 1, f"{name} changes nothing in: {widget.alt}"
        assert widget.picture.value == first, f"a later cell changed the data of: {widget.alt}"
        for end in (0, -1):
            for control in widget.controls.values():
                control.value = stops(control)[end]
            assert not widget.problem.value, (widget.alt, widget.values, widget.problem.value)

    for name, solution in solutions.items():
        right, wrong, hint = slips[name]
        assert report(name, globals()) == (False, "Not solved yet: it returns nothing.")
        exec(solution, globals())
        assert report(name, globals()) == (True, "Correct."), name
        exec(solution.replace(right, wrong), globals())
        passed, message = report(name, globals())
        assert not passed and hint in message and "values are off" not in message, (name, message)
    return len(explorers())
