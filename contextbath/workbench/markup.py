"""The HTML that every widget shares."""

from html import escape

from contextbath.errors import InputError
from contextbath.treatment.render.view import FATE_COLOURS


def paragraph(markup: str) -> str:
    return f'<div class="tex2jax_ignore mathjax_ignore" style="font-size:15px;line-height:1.5">{markup}</div>'


def error_line(error: InputError) -> str:
    return paragraph(f'<b style="color:{FATE_COLOURS["discard"]}">{escape(str(error))}</b>')
