package sched

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/graphc/graphc/compiler/plan"
	"github.com/graphc/graphc/dsl/expression"
	"github.com/graphc/graphc/runtime/event"
)

// scheduleRetry decides whether a failed attempt is made again. If so it sets
// the back-off's due time and emits the announcement.
func (j *job) scheduleRetry(m *Machine, policy *plan.Retry, failed *outcome, label string, backoff *timer) bool {
	if policy == nil || failed.attempts >= policy.MaxAttempts || !retries(policy, failed.fault) {
		return false
	}
	if failed.fault.Final && m.program.semantics >= expression.Semantics2 { // the first release does not know it
		return false
	}
	if recorded := m.recorded(event.RetryScheduled, j.visit.id); recorded != nil {
		backoff.due = recorded.Until
	} else {
		backoff.due = m.now.Add(m.retryDelay(policy, failed))
	}
	e := j.emit(m, event.RetryScheduled)
	e.Label, e.Attempt, e.Until = label, failed.attempts+1, backoff.due
	return true
}

func retries(policy *plan.Retry, fault *event.Fault) bool {
	if slices.Contains(policy.Errors, string(fault.Code)) {
		return true
	}
	status := strconv.Itoa(fault.Status)
	switch fault.Code {
	case event.HTTPStatus:
		return slices.Contains(policy.Errors, status) || slices.Contains(policy.Errors, status[:1]+"xx")
	case event.ExitStatus:
		return slices.Contains(policy.Errors, status)
	}
	return false
}

// retryDelay grows by the policy's factor. Jitter takes off up to half, so the
// worst case stays what the policy says.
func (m *Machine) retryDelay(policy *plan.Retry, failed *outcome) time.Duration {
	longest := time.Duration(policy.MaxDelay)
	delay := time.Duration(policy.Delay)
	if grown := float64(delay) * math.Pow(policy.Factor, float64(failed.attempts-1)); grown >= float64(longest) {
		delay = longest
	} else if delay > 0 {
		delay = time.Duration(grown)
	}
	if policy.Jitter && delay > 1 {
		random := rand.NewPCG(uint64(m.settings.Seed), uint64(m.seq)).Uint64()
		delay -= time.Duration(random % uint64(delay/2))
	}
	return max(delay, min(failed.fault.RetryAfter, longest))
}
