"""From the label files and folders that people have to one `Dataset`, and what is wrong with it."""
