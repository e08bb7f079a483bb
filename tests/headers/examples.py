"""Fails if a public function, or a class with a public constructor, has no example in its header.

Usage: examples.py DOXYGEN_XML_FOLDER INCLUDE_FOLDER
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree


class PublicName(NamedTuple):
    header: str
    name: str
    # What a use of it looks like.
    pattern: str


def header_of(element: ElementTree.Element) -> str:
    """The header that defines it, which need not be the first that declares it."""
    (location,) = element.findall("location")
    return location.get("bodyfile") or location.attrib["file"]


def functions_in(compound: ElementTree.Element) -> list[ElementTree.Element]:
    return compound.findall("sectiondef/memberdef[@kind='function'][@prot='public']")


def free_functions(namespace: ElementTree.Element) -> Iterator[PublicName]:
    for function in functions_in(namespace):
        name = function.findtext("name", "")
        if name[0].isupper():  # A deduction guide.
            continue
        if symbol := re.fullmatch(r"operator\s*(\W+)", name):
            pattern = re.escape(symbol[1])
        else:
            pattern = rf"(?<![\w.]){name}[(<]"
        yield PublicName(header_of(function), name, pattern)


def public_names(xml: Path) -> Iterator[PublicName]:
    # Doxygen leaves the files of earlier runs in the folder, so only the index is up to date.
    for entry in ElementTree.parse(xml / "index.xml").findall("compound"):
        kind = entry.get("kind")
        if kind not in ("namespace", "class", "struct"):
            continue
        (compound,) = ElementTree.parse(xml / f"{entry.get('refid')}.xml").findall("compounddef")
        name = compound.findtext("compoundname", "").split("::")[-1]
        if kind == "namespace":
            yield from free_functions(compound)
        elif any(member.findtext("name") == name for member in functions_in(compound)):
            # Users write CandidateSets for BasicCandidateSets<Host>.
            pattern = rf"\b(Basic)?{name.removeprefix('Basic')}\b"
            yield PublicName(header_of(compound), name, pattern)


def examples_in(header: Path) -> str:
    """The code of all its examples, without their comments."""
    blocks = re.findall(r"/// @code\n(.*?)/// @endcode", header.read_text("utf-8"), re.DOTALL)
    return re.sub(r"//.*|/\*.*?\*/", "", "".join(blocks).replace("///", ""))


def main() -> int:
    xml, include = map(Path, sys.argv[1:])
    missing = [
        public
        for public in sorted(set(public_names(xml)))
        if not re.search(public.pattern, examples_in(include / public.header))
    ]
    for public in missing:
        print(f"{public.header}: no @code example uses {public.name}")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
