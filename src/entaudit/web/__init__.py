"""The review page, and the lead's dashboard, adjudication page and worklist."""
