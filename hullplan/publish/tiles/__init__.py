"""A map at true scale on ordinary paper: tiles, cut-out rooms, or one poster."""
