"""MkDocs calls this for each page, so that the same Markdown serves a checkout and the site."""

import posixpath
import re

LINK = re.compile(r"\[([^\[\]]+)\]\((\.\./[^)#]*)[^)]*\)")


def on_page_markdown(markdown, page, **_):
    """Keep only the text of a link to a source file, since the site does not hold that file."""
    folder = posixpath.dirname(page.file.src_uri)

    def replace(link):
        target = posixpath.normpath(posixpath.join(folder, link[2]))
        return link[1] if target.startswith("..") else link[0]

    return LINK.sub(replace, markdown)
