package chat

import "github.com/graphc/graphc/schema/jsonvalue"

// Shown is the body of a request as a JSON value, for people. A request that
// makes no body is shown as its arguments.
func Shown(request any) any {
	args, _ := request.(object)
	models, err := Models(args)
	index, _ := args[ArgModel].(int)
	if err != nil || index >= len(models) {
		return request
	}
	body, err := Body(args, models[index])
	if err != nil {
		return request
	}
	shown, err := jsonvalue.From(body)
	if err != nil {
		return request
	}
	return shown
}
