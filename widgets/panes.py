"""What a screen's panes are laid out in."""

from textual.containers import Container


class Panes(Container):
    # Its panes cover it, and yet Textual would draw it line by line in every frame.
    BLANK = True
