"""The one reader of files and pushed bodies. It needs no Django."""
