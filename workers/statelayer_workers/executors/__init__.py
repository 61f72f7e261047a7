"""Executors, which run actions. There is one module for each kind of workflow or agent."""
