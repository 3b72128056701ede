package cli

import (
	"fmt"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/internal/report/page"
	"github.com/tunerd/tunerd/pipeline"
)

type dashboardOptions struct {
	wanted bool
	port   uint16
}

// serveDashboard starts a dashboard, and adds to the hooks what it needs to follow each job.
func (a *app) serveDashboard(port uint16, hooks *pipeline.Hooks, contextOf func(*pipeline.Plan) report.Context) (*page.Dashboard, error) {
	dashboard, err := page.Serve(port)
	if err != nil {
		return nil, core.BadInput("--dashboard-port", "%v", err)
	}
	fmt.Fprintln(a.progress, "dashboard:", dashboard.URL)
	before, after := hooks.Before, hooks.After
	hooks.Before = func(plan *pipeline.Plan, job *core.Job) {
		before(plan, job)
		dashboard.Follow(job, contextOf(plan))
	}
	hooks.After = func(outcome pipeline.Outcome) {
		after(outcome)
		dashboard.End(outcome.Result, outcome.Err)
	}
	return dashboard, nil
}
