"""The commands' arguments. They import nothing heavy, so that --help is instant."""
