package telemetry

// OTLP as JSON follows the JSON mapping of protobuf, in which 64-bit numbers
// are strings, except that ids are hexadecimal.

import (
	"encoding/json"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdk "go.opentelemetry.io/otel/sdk/trace"
)

type exportRequest struct {
	ResourceSpans [1]struct {
		Resource struct {
			Attributes []keyValue `json:"attributes"`
		} `json:"resource"`
		ScopeSpans [1]struct {
			Scope struct {
				Name string `json:"name"`
			} `json:"scope"`
			Spans []span `json:"spans"`
		} `json:"scopeSpans"`
	} `json:"resourceSpans"`
}

type span struct {
	TraceID           string      `json:"traceId"`
	SpanID            string      `json:"spanId"`
	ParentSpanID      string      `json:"parentSpanId,omitempty"`
	TraceState        string      `json:"traceState,omitempty"`
	Name              string      `json:"name"`
	Kind              int         `json:"kind"`
	Start             int64       `json:"startTimeUnixNano,string"`
	End               int64       `json:"endTimeUnixNano,string"`
	Attributes        []keyValue  `json:"attributes,omitempty"`
	DroppedAttributes int         `json:"droppedAttributesCount,omitempty"`
	Events            []spanEvent `json:"events,omitempty"`
	DroppedEvents     int         `json:"droppedEventsCount,omitempty"`
	Status            status      `json:"status,omitzero"`
}

type spanEvent struct {
	At         int64      `json:"timeUnixNano,string"`
	Name       string     `json:"name"`
	Attributes []keyValue `json:"attributes,omitempty"`
}

type status struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

const statusError = 2 // the SDK numbers its codes in another order

type keyValue struct {
	Key   string   `json:"key"`
	Value anyValue `json:"value"`
}

type anyValue struct {
	String *string     `json:"stringValue,omitempty"`
	Bool   *bool       `json:"boolValue,omitempty"`
	Int    *int64      `json:"intValue,omitempty,string"`
	Array  *arrayValue `json:"arrayValue,omitempty"`
}

type arrayValue struct {
	Values []anyValue `json:"values"`
}

// encode takes the spans of one provider and tracer, which is all that a process has.
func encode(spans []sdk.ReadOnlySpan) (request exportRequest) {
	from := &request.ResourceSpans[0]
	from.Resource.Attributes = encodeAttributes(spans[0].Resource().Attributes())
	scope := &from.ScopeSpans[0]
	scope.Scope.Name = spans[0].InstrumentationScope().Name
	for _, s := range spans {
		scope.Spans = append(scope.Spans, encodeSpan(s))
	}
	return request
}

func encodeSpan(s sdk.ReadOnlySpan) span {
	id := s.SpanContext()
	encoded := span{
		TraceID: id.TraceID().String(), SpanID: id.SpanID().String(), TraceState: id.TraceState().String(),
		Name: s.Name(), Kind: int(s.SpanKind()), Start: s.StartTime().UnixNano(), End: s.EndTime().UnixNano(),
		Attributes: encodeAttributes(s.Attributes()), DroppedAttributes: s.DroppedAttributes(), DroppedEvents: s.DroppedEvents(),
	}
	if s.Parent().IsValid() {
		encoded.ParentSpanID = s.Parent().SpanID().String()
	}
	if s.Status().Code == codes.Error {
		encoded.Status = status{statusError, s.Status().Description}
	}
	for _, e := range s.Events() {
		encoded.Events = append(encoded.Events, spanEvent{e.Time.UnixNano(), e.Name, encodeAttributes(e.Attributes)})
	}
	return encoded
}

func encodeAttributes(attributes []attribute.KeyValue) []keyValue {
	encoded := make([]keyValue, len(attributes))
	for i, a := range attributes {
		encoded[i].Key = string(a.Key)
		switch value := &encoded[i].Value; a.Value.Type() {
		case attribute.BOOL:
			value.Bool = new(a.Value.AsBool())
		case attribute.INT64:
			value.Int = new(a.Value.AsInt64())
		case attribute.STRINGSLICE:
			value.Array = &arrayValue{}
			for _, text := range a.Value.AsStringSlice() {
				value.Array.Values = append(value.Array.Values, anyValue{String: &text})
			}
		default:
			value.String = new(a.Value.String())
		}
	}
	return encoded
}

func rejectedInJSON(answer []byte) int64 {
	var parsed struct {
		PartialSuccess struct{ RejectedSpans json.Number }
	}
	_ = json.Unmarshal(answer, &parsed) // it may well be empty
	rejected, _ := parsed.PartialSuccess.RejectedSpans.Int64()
	return rejected
}
