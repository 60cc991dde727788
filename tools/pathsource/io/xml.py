"""XML parsing without entity expansion or network access, and XML escaping."""

import codecs
import re

from lxml import etree

from pathsource.core.errors import InputError
from pathsource.io.causes import IoCause

Element = etree._Element

_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_SPECIAL_CHARACTER = re.compile('[&<>"\x00-\x1f\ud800-\udfff\ufffe\uffff]')
_PADDING = codecs.BOM_UTF8 + codecs.BOM_UTF16 + b"\0 \t\r\n"


def is_xml(data: bytes) -> bool:
    """Return whether `data` starts like XML or HTML."""
    prefix = data[:512].replace(b"\0", b"").lstrip(_PADDING)
    return re.match(rb"<([?!]|(graphml|pathway|html)\b)", prefix, re.IGNORECASE) is not None


def parse_xml(data: bytes, label: str) -> Element:
    """Parse `data` and return the root element. An external DTD is never loaded."""
    if re.match(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+)?html\b", data, re.IGNORECASE):
        raise InputError(
            f"{label} is a web page, perhaps an error that was saved in its place. Download it again.",
            IoCause.WEB_PAGE,
            label=label,
        )
    # collect_ids=False, although faster, would make libxml2 load the DTD.
    parser = etree.XMLParser(
        resolve_entities=False, remove_blank_text=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{label} is cut off or is not valid XML ({error.msg}). Make or download it again.",
            IoCause.CORRUPT_FILE,
            label=label,
        ) from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError(
            f"{label} declares XML entities, which are refused as unsafe. Write their text out.",
            IoCause.XML_ENTITIES,
            label=label,
        )
    return root


def get_local_name(element: Element) -> str:
    """Return the tag of `element` without its namespace."""
    return str(element.tag).rpartition("}")[2]


def escape_xml(text: str) -> str:
    """Escape `text` for an element or a quoted attribute. Characters invalid in XML become U+FFFD."""
    return _SPECIAL_CHARACTER.sub(lambda match: _ESCAPES.get(match[0], "\ufffd"), text)
