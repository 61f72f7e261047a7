"""Files as people save them: any usual encoding and line ending, with errors that name the file and the line."""
