package rest

import (
	"sync"

	"github.com/sigil-ci/sigil-ci/twins/internal/hub"
)

// routes are tried in order. They are compiled on first use, since every command links the twin.
var routes = sync.OnceValue(func() []route {
	metadata, pulls := hub.Reading("metadata"), hub.Reading("pull_requests")
	protection := hub.Access{Scope: "administration", Level: hub.Read, Role: hub.RoleAdmin}
	return []route{
		inRepo("POST /statuses/{sha}", hub.Writing("statuses"), postStatus),
		inRepo("GET /statuses/{ref...}", hub.Reading("statuses"), listStatuses),
		inRepo("GET /commits/{ref...}/statuses", hub.Reading("statuses"), listStatuses),
		inRepo("GET /commits/{ref...}/status", hub.Reading("statuses"), combinedStatus),
		inRepo("GET /commits/{ref...}/check-runs", hub.Reading("checks"), listCheckRuns),
		inRepo("GET /commits/{ref}/pulls", pulls, listPullsOfCommit),
		inRepo("POST /check-runs", hub.Writing("checks"), createCheckRun),
		inRepo("GET /check-runs/{id}", hub.Reading("checks"), onCheckRun(getCheckRun)),
		inRepo("PATCH /check-runs/{id}", hub.Writing("checks"), onCheckRun(updateCheckRun)),
		inRepo("GET /check-runs/{id}/annotations", hub.Reading("checks"), onCheckRun(listAnnotations)),
		inRepo("POST /check-runs/{id}/rerequest", hub.Writing("checks"), onCheckRun(rerequestCheckRun)),

		inRepo("POST /pulls", hub.Participating, createPull),
		inRepo("GET /pulls", pulls, listPulls),
		inPull("GET /pulls/{number}", pulls, getPull),
		inPull("PATCH /pulls/{number}", hub.Participating, editPull),
		inPull("GET /pulls/{number}/files", pulls, listFiles),
		inPull("GET /pulls/{number}/commits", pulls, listCommits),
		inPull("PUT /pulls/{number}/merge", hub.Writing("contents"), mergePull),
		inPull("POST /pulls/{number}/reviews", hub.Participating, createReview),
		inPull("GET /pulls/{number}/reviews", pulls, listReviews),
		inPull("PUT /pulls/{number}/reviews/{id}/dismissals", hub.Writing("pull_requests"), dismissReview),
		inPull("POST /pulls/{number}/comments", hub.Participating, createReviewComment),
		inPull("GET /pulls/{number}/comments", pulls, listReviewComments),
		inPull("GET /pulls/{number}/requested_reviewers", pulls, listReviewRequests),
		inPull("POST /pulls/{number}/requested_reviewers", hub.Writing("pull_requests"), requestReviews),
		inPull("DELETE /pulls/{number}/requested_reviewers", hub.Writing("pull_requests"), removeReviewRequests),
		inRepo("POST /stacks", hub.Writing("pull_requests"), createStack),
		inRepo("POST /stacks/{number}/unstack", hub.Writing("pull_requests"), unstack),

		inRepo("GET /issues/comments/{id}", pulls, onComment(getComment)),
		inRepo("PATCH /issues/comments/{id}", hub.Participating, onComment(editComment)),
		inRepo("DELETE /issues/comments/{id}", hub.Participating, onComment(deleteComment)),
		inRepo("POST /issues/comments/{id}/reactions", hub.Participating, onComment(react)),
		inRepo("GET /issues/comments/{id}/reactions", pulls, onComment(listReactions)),
		inPull("POST /issues/{number}/comments", hub.Participating, createComment),
		inPull("GET /issues/{number}/comments", pulls, listComments),
		inPull("GET /issues/{number}/labels", pulls, listLabels),
		inPull("POST /issues/{number}/labels", hub.Writing("pull_requests"), addLabels),
		inPull("DELETE /issues/{number}/labels/{name...}", hub.Writing("pull_requests"), removeLabel),
		inPull("POST /issues/{number}/assignees", hub.Writing("pull_requests"), onAssignees((*hub.Pull).Assign)),
		inPull("DELETE /issues/{number}/assignees", hub.Writing("pull_requests"), onAssignees((*hub.Pull).Unassign)),

		on("POST /orgs/{org}/repos", createRepo),
		on("POST /user/repos", createRepo),
		inRepo("GET ", metadata, getRepo),
		inRepo("PATCH ", hub.Administering, editRepo),
		inRepo("DELETE ", hub.Administering, deleteRepo),
		inRepo("POST /forks", hub.Access{Scope: "administration", Level: hub.Write, Role: hub.RoleRead}, createFork),
		inRepo("GET /activity", hub.Reading("contents"), listActivity),
		inRepo("GET /branches", hub.Reading("contents"), listBranches),
		inRepo("GET /branches/{branch...}/protection", protection, paid(getProtection)),
		inRepo("GET /branches/{branch...}", hub.Reading("contents"), getBranch),
		inRepo("GET /collaborators/{login}/permission", metadata, getPermission),
		inRepo("PUT /collaborators/{login}", hub.Administering, setPermission),
		inRepo("DELETE /collaborators/{login}", hub.Administering, setPermission),
		inRepo("POST /rulesets", hub.Administering, paid(createRuleset)),
		inRepo("GET /rulesets", metadata, paid(listRulesets)),
		inRepo("GET /rulesets/{id}", metadata, paid(onRuleset(getRuleset))),
		inRepo("PUT /rulesets/{id}", hub.Administering, paid(onRuleset(updateRuleset))),
		inRepo("DELETE /rulesets/{id}", hub.Administering, paid(onRuleset(deleteRuleset))),
		inRepo("GET /rules/branches/{branch...}", metadata, paid(listBranchRules)),

		on("GET /user", getViewer),
		on("GET /user/installations", signedIn(listUserInstallations)),
		on("GET /user/installations/{id}/repositories", signedIn(listUserInstallationRepos)),
		on("POST /app-manifests/{code}/conversions", convertManifest),
		on("GET /users/{login}", getUser),
		on("GET /rate_limit", getRateLimit),
		on("GET /app", asApp(getApp)),
		on("GET /apps/{slug}", getAppBySlug),
		on("GET /app/installations", asApp(listInstallations)),
		on("POST /app/installations/{id}/access_tokens", asApp(createInstallationToken)),
		underRepo("GET /installation", asApp(getRepoInstallation)),
		on("GET /installation/repositories", asInstallation(listInstallationRepos)),
		on("DELETE /installation/token", asInstallation(revokeToken)),
		on("POST /__twin/tokens", createWorkflowToken),
		on("POST /__twin/apps", registerApp),
		on("POST /__twin/plans", setPlan),
		on("POST /__twin/mergeability", setMergeability),
	}
})
