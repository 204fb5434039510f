-- Opens a graph, prints what its diagnostics mark, and applies the first quick fix.

-- Debian 12 has Neovim 0.7, in which starting and attaching are two calls.
vim.lsp.start = vim.lsp.start or function(config)
  vim.lsp.buf_attach_client(0, vim.lsp.start_client(config))
end

local function line(n)
  return vim.api.nvim_buf_get_lines(0, n, n + 1, true)[1]
end

local ok, problem = pcall(function()
  vim.cmd("edit a.graph.yaml")
  assert(vim.wait(20000, function() return #vim.diagnostic.get(0) > 0 end, 10), "no diagnostics came")
  local shown = vim.diagnostic.get(0)
  for _, d in ipairs(shown) do
    local code = d.code or d.user_data.lsp.code
    io.stdout:write(d.lnum + 1, " ", code, " ", line(d.lnum):sub(d.col + 1, d.end_col), "\n")
  end

  local at = { line = shown[1].lnum, character = 0 }
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/codeAction", {
    textDocument = { uri = vim.uri_from_bufnr(0) },
    range = { start = at, ["end"] = at },
    context = { diagnostics = {} },
  }, 20000))
  vim.lsp.util.apply_workspace_edit(answer.result[1].edit, "utf-16")
  assert(vim.wait(20000, function() return #vim.diagnostic.get(0) == 0 end, 10), "the diagnostics stayed")
  io.stdout:write("fixed: ", line(at.line), "\n")
end)
if not ok then
  io.stderr:write(problem, "\n")
end
vim.cmd(ok and "quitall!" or "cquit")
