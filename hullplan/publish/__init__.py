"""Page layout for print and screen: map sheets, tiles, zines and press editions."""
