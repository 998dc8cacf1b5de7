"""Who is in each photo of a folder, and which of them are held out for testing."""

import hashlib
import os
import unicodedata

from .landmark_table import Entry


def plain_name(person: str) -> str:
    """Return one spelling for names that differ only in case, spaces or the coding of accents."""
    return " ".join(unicodedata.normalize("NFKC", person).casefold().split())


def _listed_person(name: str, entries: dict[str, Entry]) -> str:
    """Return the person whom the table names for a photo, if it names one."""
    return entries[name].person if name in entries else ""


def people_in(names: list[str], entries: dict[str, Entry]) -> dict[str, str]:
    """Map each photo to its person: the table's, or else its subfolder, or else the photo itself."""
    spellings: dict[str, str] = {}
    people = {}
    for name in names:
        person = _listed_person(name, entries) or name.split("/")[0]
        people[name] = spellings.setdefault(plain_name(person), person)
    return people


def held_out(people: dict[str, str], entries: dict[str, Entry]) -> set[str]:
    """Follow the table's splits, or else hold out one person in eight, always the same ones."""
    splits: dict[str, str] = {}
    for name, person in people.items():
        split = entries[name].split if name in entries else ""
        if split and splits.setdefault(person, split) != split:
            raise ValueError(f"landmarks.csv puts {person!r} in both train and test. Choose one.")
    if splits:
        return {person for person, split in splits.items() if split == "test"}
    shuffled = sorted({*people.values()}, key=lambda p: hashlib.sha256(os.fsencode(p)).digest())
    return set(shuffled[1 : 1 + max(len(shuffled) // 8, 1)])


def doubt_about(name: str, entries: dict[str, Entry]) -> str:
    """Say why a photo's person is unknown: it is not directly in a subfolder, and no row says."""
    if _listed_person(name, entries) or name.count("/") == 1:
        return ""
    return (
        f"The folder does not show who is in {name!r}, so they may be in both training and test. "
        "Put each person's photos directly in one subfolder, or add a person column to "
        "landmarks.csv."
    )
