"""Measure the built book: its size, each page's weight, and how soon a loaded frame is painted."""

from pathlib import Path

import browser
import numpy as np

SITE = Path(__file__).resolve().parents[1] / "build" / "book"
FOLLOW = """async slider => {
    const figure = slider.closest("figure"), times = [];
    const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    for (const timed of [false, true]) {  // The first sweep loads the frames.
        for (let stop = 0; stop <= slider.max; stop++) {
            const start = performance.now();
            slider.value = stop;
            slider.dispatchEvent(new Event("input"));
            do await painted();
            while (figure.ariaBusy || [...figure.querySelectorAll("img")].some(image => !image.complete));
            if (timed) times.push(performance.now() - start);
        }
    }
    return times;
}"""


def main() -> None:
    print(f"The site: {sum(path.stat().st_size for path in SITE.rglob('*')) / 1e6:.1f} MB")
    with browser.chromium() as chromium:
        for path in [SITE / "index.html", *sorted(SITE.glob("notebooks/*.html"))]:
            page = chromium.new_page()
            weight = browser.load_whole(page, path)
            times = []
            for slider in page.locator(".live [type=range]").all():
                slider.scroll_into_view_if_needed()
                times += slider.evaluate(FOLLOW)
            median, slow = np.percentile(times or [0], [50, 95])  # The appendix has no sliders.
            print(
                f"{path.stem:24} {weight / 1e6:.2f} MB, median {median:.0f} ms, p95 {slow:.0f} ms"
            )
            page.close()


if __name__ == "__main__":
    main()
