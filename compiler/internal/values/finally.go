package values

// Statuses has the values of `run.status`.
var Statuses = []string{"completed", "degraded", "failed", "stopped"}
