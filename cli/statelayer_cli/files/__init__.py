"""Reads users' files, in any usual encoding and line ending. Each error names the file and the line."""
