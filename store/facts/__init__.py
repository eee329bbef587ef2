"""What the evidence says about files, in terms that no source owns. It touches no disk, program or clock."""
