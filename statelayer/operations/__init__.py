"""What each method of `State` does on a database: check the input and the caller, then read or propose."""
