"""Readers and writers for external file formats: networks, spreadsheets and student workings."""
