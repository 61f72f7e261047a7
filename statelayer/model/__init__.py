"""The data types and rules of statelayer. Nothing in this package touches a database, a clock or the network."""
