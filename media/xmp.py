"""An XMP packet: reading and changing its lists and values.

A sidecar can hold someone's edit history, so whatever is not changed stays as it was.
"""

import functools
from collections.abc import Iterable, Sequence
from pathlib import Path

from lxml import etree

from tagwell.core.errors import TagwellError
from tagwell.media.keywords import FIELDS, Entry, Field

MAX_BYTES = 32 * 1024 * 1024
NAMESPACES = {
    "x": "adobe:ns:meta/",
    "xml": "http://www.w3.org/XML/1998/namespace",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "darktable": "http://darktable.sf.net/",
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "MicrosoftPhotoOld": "http://ns.microsoft.com/photo/1.0",
    "tagwell": "urn:tagwell:xmp:1.0/",
}
DATE_TAKEN, DATE_CREATED, DATE_DIGITISED = "exif:DateTimeOriginal", "photoshop:DateCreated", "xmp:CreateDate"
TOOLKIT = "tagwell"  # marks a sidecar that an export began, until another program writes it
NEW_SIDECAR = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'
    f'<x:xmpmeta xmlns:x="{NAMESPACES["x"]}" x:xmptk="{TOOLKIT}">\n'
    f' <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}">\n </rdf:RDF>\n</x:xmpmeta>\n<?xpacket end="w"?>'
).encode()

Value = tuple[tuple[str, str], ...]  # each item's language, if it has one, and its text


class XmpError(TagwellError):
    """The message leaves out the file's name."""


class Packet:
    def __init__(self, data: bytes) -> None:
        if len(data) > MAX_BYTES:
            raise XmpError(f"it is larger than the limit of {MAX_BYTES >> 20} MB")
        parser = etree.XMLParser(resolve_entities=False, no_network=True, strip_cdata=False)
        try:
            is_wide = b"\0" in data[:4]  # in other encodings, a zero at the end is padding
            self._root = etree.fromstring((data if is_wide else data.strip(b"\0 \t\r\n")) or NEW_SIDECAR, parser)
        except etree.XMLSyntaxError as error:
            raise XmpError(f"it is not well-formed XML (line {error.lineno})") from None
        self._rdf: etree._Element = next(self._root.iter(_q("rdf:RDF")), None)
        if self._rdf is None or self._root.getroottree().docinfo.doctype:
            raise XmpError("it is not XMP")
        self._has_declaration = data.lstrip(b"\xef\xbb\xbf").startswith(b"<?xml ")
        self._descriptions: list[etree._Element] = list(self._rdf.iterchildren(etree.Element))
        self._new: etree._Element | None = None  # the description for the properties that are added

    @classmethod
    def read(cls, path: Path) -> "Packet":
        with path.open("rb") as file:
            return cls(file.read(min(path.stat().st_size, MAX_BYTES) + 1))

    @property
    def is_by_tagwell(self) -> bool:
        return self._root.get(_q("x:xmptk")) == TOOLKIT

    def entries(self) -> list[Entry]:
        return [Entry(field, text) for field in FIELDS for text in self.texts(field.name)]

    def has(self, name: str) -> bool:
        return any(_q(name) in about.attrib for about in self._descriptions) or bool(self._elements(name))

    def has_only(self, names: Iterable[str]) -> bool:
        allowed = {_q("rdf:about"), *map(_q, names)}
        return all({*about.attrib, *(child.tag for child in about)} <= allowed for about in self._descriptions)

    def texts(self, name: str) -> list[str]:
        return [text for _, text in self.value(name)]

    def value(self, name: str) -> Value:
        """A simple value may be an attribute or an element."""
        if not self._descriptions:  # as in most photos, and in a new sidecar
            return ()
        items, tag = list[tuple[str, str | None]](), _q(name)
        for about in self._descriptions:
            items.append(("", about.get(tag)))
            for element in about.iterchildren(tag):
                items += [(one.get(_q("xml:lang"), ""), one.text) for one in _items(element) or [element]]
        return tuple((language, text) for language, text in items if text and text.strip())

    def people(self) -> list[str]:
        """The names of IPTC's list, and of the face regions of the Metadata Working Group and of Windows."""
        query = "//mwg-rs:RegionList//@mwg-rs:Name | //mwg-rs:RegionList//mwg-rs:Name/text()"
        query += " | //@MPReg:PersonDisplayName | //MPReg:PersonDisplayName/text()"
        kind = "string(ancestor-or-self::rdf:li[1]//@mwg-rs:Type | ancestor-or-self::rdf:li[1]//mwg-rs:Type)"
        names = self._root.xpath(query, namespaces=NAMESPACES)
        faces = (name for name in names if name.getparent().xpath(kind, namespaces=NAMESPACES) in ("Face", "Pet", ""))
        return [*self.texts("Iptc4xmpExt:PersonInImage"), *map(str, faces)]

    def set_value(self, name: str, value: Value, container: str = "") -> None:
        """An empty value removes the property."""
        for about in self._descriptions.copy():
            found = list(about.iterchildren(_q(name)))
            if about.attrib.pop(_q(name), None) is None and not found:
                continue
            for element in found:
                about.remove(element)
            if not len(about) and set(about.attrib) <= {_q("rdf:about")} and about is not self._new:
                self._rdf.remove(about)
                self._descriptions.remove(about)
        if value and not container:
            self._add_property(name).text = value[0][1]
        elif value:
            parent = etree.SubElement(self._add_property(name), _q(container))
            for language, text in value:
                etree.SubElement(parent, _q("rdf:li"), {_q("xml:lang"): language} if language else {}).text = text

    def remove(self, entries: Iterable[Entry]) -> None:
        unwanted = set(entries)
        for field in FIELDS:
            for item in (item for element in self._elements(field.name) for item in _items(element)):
                if Entry(field, item.text) in unwanted:
                    item.getparent().remove(item)

    def append(self, field: Field, texts: Sequence[str]) -> None:
        """To the list that is there already, in whichever description, or else to a new one."""
        if not texts:
            return
        element = next(iter(self._elements(field.name)), None)
        if any(about.get(_q(field.name)) for about in self._descriptions) or (
            element is not None and (element.text or "").strip()
        ):
            raise XmpError(f"its {field.name} is plain text, where XMP has a list")
        element = self._add_property(field.name) if element is None else element
        container = next(element.iterchildren(etree.Element), None)
        container = etree.SubElement(element, _q(field.container)) if container is None else container
        for text in texts:
            etree.SubElement(container, _q("rdf:li")).text = text

    def to_bytes(self) -> bytes:
        if self._new is not None:
            etree.cleanup_namespaces(self._new)
            etree.indent(self._new, " ", level=2)
        return etree.tostring(self._root.getroottree(), encoding="UTF-8", xml_declaration=self._has_declaration) + b"\n"

    def _elements(self, name: str) -> list[etree._Element]:
        return [element for about in self._descriptions for element in about.iterchildren(_q(name))]

    def _add_property(self, name: str) -> etree._Element:
        if self._new is None:
            about = next((other.get(_q("rdf:about"), "") for other in self._descriptions), "")
            prefixes = {prefix: NAMESPACES[prefix] for prefix in ("dc", "lr", "digiKam", "tagwell")}
            self._new = etree.SubElement(self._rdf, _q("rdf:Description"), {_q("rdf:about"): about}, prefixes)
            self._descriptions.append(self._new)
        prefix = name.partition(":")[0]
        return etree.SubElement(self._new, _q(name), nsmap={prefix: NAMESPACES[prefix]})


def _items(element: etree._Element) -> list[etree._Element]:
    return [item for container in element for item in container.iterchildren(_q("rdf:li"))]


@functools.cache
def _q(name: str) -> str:
    prefix, _, local = name.partition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"
