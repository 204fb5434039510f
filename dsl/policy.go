package dsl

import (
	"strconv"
	"strings"

	"github.com/graphc/graphc/dsl/internal/language"
	"github.com/graphc/graphc/schema/jsonvalue"
)

func (p *parser) policy(policy *Policy, f Field) {
	switch f.Key.Text {
	case "timeout":
		policy.Timeout = p.duration(f)
	case "retry":
		policy.Retry = p.retry(f)
	case "breaker":
		policy.Breaker = p.breaker(f)
	}
}

// switchable reads a key that is `true`, `false` or a mapping of settings.
func (p *parser) switchable(f Field, s *language.Shape) (fields []Field, off bool) {
	if on, ok := f.Value.Scalar.(bool); ok {
		return nil, !on
	}
	if f.Value.Kind != MappingValue {
		example := s.Example
		if count, ok := f.Value.Scalar.(int); ok && count > 0 {
			example = "{" + s.Keys[0].Name + ": " + strconv.Itoa(count) + "}"
		}
		p.wrong(f, "`true`, `false` or a mapping", "write "+quote(f.Key.Text+": "+example)+", or `true` for the defaults")
		return nil, false
	}
	return p.fields(f, s), false
}

func (p *parser) retry(f Field) *Retry {
	fields, off := p.switchable(f, language.Retry)
	retry := &Retry{Span: f.Value.Span, Off: off}
	for _, field := range fields {
		switch field.Key.Text {
		case "max_attempts":
			retry.MaxAttempts = p.count(field, 1)
		case "delay":
			retry.Delay = p.duration(field)
		case "factor":
			retry.Factor = p.factor(field)
		case "max_delay":
			retry.MaxDelay = p.duration(field)
		case "jitter":
			retry.Jitter = p.boolean(field)
		case "errors":
			retry.Errors = p.retryErrors(field)
		}
	}
	return retry
}

func (p *parser) factor(f Field) Setting[float64] {
	factor, _ := jsonvalue.Float(f.Value.Scalar)
	if factor < 1 {
		p.wrong(f, "a number, 1 or more", "2 doubles the delay after each attempt, and 1 keeps it the same")
		return Setting[float64]{}
	}
	return given(factor, f.Value)
}

func (p *parser) cost(f Field) Setting[float64] {
	cost, _ := jsonvalue.Float(f.Value.Scalar)
	if cost <= 0 {
		p.wrong(f, "a number above 0", "write it in the currency of the models' `price`, and without a sign: `max_cost: 0.5`")
		return Setting[float64]{}
	}
	return given(cost, f.Value)
}

func (p *parser) retryErrors(f Field) Setting[[]string] {
	items, complete := p.list(f, "[timeout, connection, 429, 5xx]")
	errors := make([]string, len(items))
	for i, v := range items {
		errors[i] = jsonvalue.Text(v.Scalar)
		switch {
		case len(errors[i]) == 3 && consistsOf(errors[i], "0123456789") && strings.Contains("12345", errors[i][:1]):
		case consistsOf(errors[i], "0123456789"):
			p.wrong(item(f, v), "an HTTP status from 100 to 599", "`exit` stands for every exit code")
			complete = false
		default:
			var ok bool
			errors[i], ok = p.oneOf(item(f, v), language.RetryableCodes)
			complete = complete && ok
		}
	}
	if !complete {
		return Setting[[]string]{}
	}
	return given(errors, f.Value)
}

func (p *parser) breaker(f Field) *Breaker {
	fields, off := p.switchable(f, language.Breaker)
	breaker := &Breaker{Span: f.Value.Span, Off: off}
	for _, field := range fields {
		if field.Key.Text == "threshold" {
			breaker.Threshold = p.count(field, 1)
		} else {
			breaker.Reset = p.duration(field)
		}
	}
	return breaker
}
