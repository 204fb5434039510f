name: triage
description: Labels the open issues of a repository, and reports on them in a new one.
secrets: [GITHUB_TOKEN]
services:
  github:
    base_url: https://api.github.com
    headers: {Accept: application/vnd.github+json, X-GitHub-Api-Version: "2022-11-28"}
    auth: {bearer: "${{ secrets.GITHUB_TOKEN }}"}
    openapi: api.github.com.json
inputs: {owner: string, repo: string}
state:
  branch: string
  commit: string
  release: {type: string, default: none}
  owners: {type: boolean, default: false}
  issues: {type: array, items: github.issue}
  pulls: {type: array, items: string}
  report: string
start: repository
nodes:
  repository:
    http: {service: github, url: "/repos/${{ inputs.owner }}/${{ inputs.repo }}"}
    expect: not result.archived
    set: {branch: "${{ result.default_branch }}"}
    next: head
  head:
    http: {service: github, url: "/repos/${{ inputs.owner }}/${{ inputs.repo }}/git/ref/heads/${{ state.branch }}"}
    set: {commit: "${{ result.object.sha }}"}
    next: release
  release:
    http: {service: github, url: "/repos/${{ inputs.owner }}/${{ inputs.repo }}/releases/latest", ok: [404]}
    set: {release: "${{ meta.status == 404 ? 'none' : result.tag_name }}"}
    next: owners
  owners:
    http: {service: github, url: "/repos/${{ inputs.owner }}/${{ inputs.repo }}/contents/docs/CODEOWNERS", ok: [404]}
    set: {owners: "${{ meta.status == 200 }}"}
    next: issues
  issues:
    http:
      service: github
      url: /repos/${{ inputs.owner }}/${{ inputs.repo }}/issues
      query: {state: open, sort: updated, per_page: 100}
    set: {issues: "${{ filter(result, .pull_request == nil && len(.labels) == 0) }}"}
    next: label
  label:
    foreach: state.issues
    http:
      service: github
      url: /repos/${{ inputs.owner }}/${{ inputs.repo }}/issues/${{ item.number }}/labels
      json: {labels: [triage]}
    next: pulls
  pulls:
    http: {service: github, url: /search/issues, query: {q: "is:pr is:open repo:${{ inputs.owner }}/${{ inputs.repo }}"}}
    set: {pulls: "${{ map(result.items, .title) }}"}
    next: report
  report:
    http:
      service: github
      method: POST
      url: /repos/${{ inputs.owner }}/${{ inputs.repo }}/issues
      json:
        title: Triage at ${{ state.commit }}
        body: ${{ len(state.issues) }} issues and ${{ len(state.pulls) }} pull requests since ${{ state.release }}.
        assignees: ["${{ inputs.owner }}"]
    set: {report: "${{ result.html_url }}"}
    next: end
outputs: {report: "${{ state.report }}", has_owners: "${{ state.owners }}"}
