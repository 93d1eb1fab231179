"""From a study's tables to people, outcomes and features, by one plan of the columns."""
