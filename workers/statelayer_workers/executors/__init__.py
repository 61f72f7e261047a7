"""One file for each kind of workflow or agent."""
