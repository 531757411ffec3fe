"""Export a Foundry VTT module that contains one Adventure, in the version 12 schema."""
