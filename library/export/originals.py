"""Copies of some photos' originals, in a folder or in a zip file. An album's get numbers, which keep its order."""

import filecmp
import itertools
import os
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from zipstream import ZipStream

from tagwell.core.files import atomic_write_beside, remove_drafts, safe_name
from tagwell.library.db.files import File
from tagwell.library.search.photos import Photo

NUMBERED = re.compile(r"(\d{3,}) (.+)", re.DOTALL)


def copy_originals(photos: Iterable[Photo], folder: Path, count: int = 0) -> Iterator[Path | OSError]:
    """Yields each copy, or why it was not made. It writes over nothing, and does not copy again what is there.

    With their `count`, they are numbered, and a copy from an earlier export gets its new number.
    """
    folder.mkdir(parents=True, exist_ok=True)
    remove_drafts(folder)
    earlier, here = defaultdict[str, list[Path]](list), folder.resolve()
    for name in filter(None, map(NUMBERED.fullmatch, os.listdir(folder) if count else ())):  # noqa: PTH208
        earlier[name[2]].append(folder / name[0])
    for prefix, photo in zip(_prefixes(count), photos, strict=False):
        # The folder may be in the library, and a copy in it is then one of the photo's files.
        file = next((one for one in photo.files if one.path.parent != here and one.path.is_file()), photo.file)
        try:
            targets = next(
                paired
                for paired in ({one: folder / name for one, name in names.items()} for names in _namings(file, prefix))
                if all(not os.path.lexists(to) or filecmp.cmp(source, to, False) for source, to in paired.items())
            )
            for source, target in targets.items():
                if not target.exists():
                    _copy(source, target, earlier[source.name])
            yield targets[file.path]
        except OSError as error:
            yield error


def zip_originals(photos: Iterable[Photo], count: int = 0, missing: Iterable[str] = ()) -> Iterator[bytes]:
    """The zip file in pieces, as it is made. A note in it names the `missing` photos, and those that cannot be read."""
    archive, used = ZipStream(), set[str]()  # it does not compress, since photos would not shrink
    notes = [f"{path}: it is no longer there\n" for path in missing]
    seen = Counter[str]()  # or each of a thousand photos of one name would try the numbers of all before it
    for prefix, file in zip(_prefixes(count), (photo.file for photo in photos), strict=False):
        seen[prefix + file.path.name] += 1
        for names in _namings(file, prefix, seen[prefix + file.path.name]):
            names = {source: safe_name(name) for source, name in names.items()}
            if used.isdisjoint(map(str.lower, names.values())):
                break
        used.update(map(str.lower, names.values()))
        for source, name in names.items():
            try:
                source.open("rb").close()  # an error in the middle of an entry would spoil the whole archive
                archive.add_path(source, name)
            except OSError as error:
                notes.append(f"{source}: {error.strerror}\n")
            yield from archive.all_files()
    if notes:
        archive.add("".join(notes).encode(errors="replace"), "missing photos.txt")
    yield from archive.finalize()


def _copy(source: Path, target: Path, earlier: list[Path]) -> None:
    if same := next((one for one in earlier if one.is_file() and filecmp.cmp(source, one, False)), None):
        same.rename(target)
        return
    with atomic_write_beside(target) as draft:
        shutil.copyfile(source, draft)
        os.utime(draft, ns=(source.stat().st_atime_ns, source.stat().st_mtime_ns))


def _prefixes(count: int) -> Iterator[str]:
    return (f"{number:0{max(3, len(str(count)))}} " if count else "" for number in itertools.count(1))


def _namings(file: File, prefix: str, first: int = 1) -> Iterator[dict[Path, str]]:
    """A photo and its RAW twin get the same number, so that they stay a pair."""
    for number in itertools.count(first):
        mark = f" ({number})" if number > 1 else ""
        yield {path: f"{prefix}{path.stem}{mark}{path.suffix}" for path in (file.path, file.raw) if path}
