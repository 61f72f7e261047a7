"""Pure rules: nothing here touches a database, a clock or the network."""
