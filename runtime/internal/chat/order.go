package chat

import (
	"maps"

	"github.com/graphc/graphc/schema/jsonvalue"
)

// orderKeyword has the names of a schema's `properties` as they stand in the
// graph. A model writes its answer in that order, so `reasoning` must be able to
// come before `answer`.
const orderKeyword = "x-graphc-order"

// inWrittenOrder copies a schema for encoding, without [orderKeyword].
func inWrittenOrder(schema any) any {
	switch v := schema.(type) {
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = inWrittenOrder(item)
		}
		return items
	case object:
		keywords := maps.Clone(v)
		for key, value := range v {
			keywords[key] = inWrittenOrder(value)
		}
		properties, _ := keywords["properties"].(object)
		if names, ok := v[orderKeyword].([]any); ok && len(names) == len(properties) {
			keywords["properties"] = orderedObject{names, properties}
			delete(keywords, orderKeyword)
		}
		return keywords
	}
	return schema
}

type orderedObject struct {
	names  []any
	fields object
}

func (o orderedObject) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, name := range o.names {
		pair, err := jsonvalue.Encode(object{jsonvalue.Text(name): o.fields[jsonvalue.Text(name)]})
		if err != nil {
			return nil, err
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, pair[1:len(pair)-1]...)
	}
	return append(out, '}'), nil
}
