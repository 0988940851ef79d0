"""What the tests share: running commands, building traced programs and reading databases."""
