"""Running a keeper: its folder and keys, its deployment, checks, alerts, backups and retention."""
