package daemon

import (
	"context"
	"encoding/json"

	"run-browser/internal/wire"
)

func (d *daemon) asks(context.Context, wire.Request) (any, error) { return d.sandbox.Asks(), nil }

func (d *daemon) answer(_ context.Context, request wire.Request) (any, error) {
	var answer wire.Answer
	if err := json.Unmarshal(request.Params, &answer); err != nil {
		return nil, err
	}
	return nil, d.sandbox.AnswerWith(answer)
}

func (d *daemon) reviews(context.Context, wire.Request) (any, error) { return d.sandbox.Reviews(), nil }

func (d *daemon) grants(context.Context, wire.Request) (any, error) { return d.sandbox.Grants(), nil }

func (d *daemon) withdraw(_ context.Context, request wire.Request) (any, error) {
	var id string
	if err := json.Unmarshal(request.Params, &id); err != nil {
		return nil, err
	}
	return nil, d.sandbox.Withdraw(id)
}
