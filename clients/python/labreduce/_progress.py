"""A progress bar in a notebook, and nothing elsewhere."""

import html
import sys
from typing import Any


class Progress:
    def __init__(self) -> None:
        ipython = sys.modules.get("IPython")
        self._in_notebook = hasattr(ipython and ipython.get_ipython(), "kernel")
        self._display: Any = None
        self._text = ""

    def show(self, fraction: float, text: str) -> None:
        if not self._in_notebook or text == self._text:
            return
        self._text = text
        bar = f'<progress value="{fraction:.3f}"></progress> {html.escape(text)}'
        content = {"text/html": bar, "text/plain": text}
        if self._display:
            self._display.update(content, raw=True)
        else:
            self._display = sys.modules["IPython.display"].display(content, raw=True, display_id=True)
