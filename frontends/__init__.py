"""The readers: a folder for each input format, and the importer that they share."""
