"""What a handler works with: its `RunContext`, and under it the record that makes it durable."""
