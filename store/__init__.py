"""Everything but the interface. No Textual, no Rich."""
