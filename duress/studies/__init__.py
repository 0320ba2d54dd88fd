"""The runner, and one file for each job that joins the packages below it."""
