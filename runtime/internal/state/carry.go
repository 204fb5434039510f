package state

// StartWith is the state before any write, with other values for some declared
// keys. They pass no reducer, but `keep` holds for them.
func (l *Layout) StartWith(carried map[string]any) Values {
	values := l.Start()
	for i := builtInKeys; i < len(l.keys); i++ {
		if value, ok := carried[l.keys[i].Name]; ok {
			values.table = values.table.with(i, &slot{value: l.keys[i].Kept(value)})
		}
	}
	return values
}

// Kept returns as much of a value as the key's `keep` allows.
func (k *Key) Kept(value any) any {
	if items, ok := value.([]any); ok && k.Keep > 0 && len(items) > k.Keep {
		return items[len(items)-k.Keep:]
	}
	return value
}
