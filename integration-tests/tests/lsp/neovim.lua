-- The session is a coroutine, so that Neovim's own loop runs and takes keys meanwhile.
local function wait(what, holds)
  local session, deadline = coroutine.running(), os.time() + 120
  while not holds() do
    assert(os.time() < deadline, "gave up waiting until " .. what)
    vim.defer_fn(function() coroutine.resume(session) end, 20)
    coroutine.yield()
  end
end

local function line_has(text)
  return function() return vim.api.nvim_get_current_line():find(text, 1, true) end
end

local function is_attached()
  return #vim.lsp.get_clients({ bufnr = 0 }) == 1
end

local function work()
  vim.cmd.edit("app/src/main.sfn")
  wait("the server is attached", is_attached)

  vim.api.nvim_buf_set_lines(0, -1, -1, false, { 'fn quiet() { print("a"); }' })
  wait("a diagnostic is shown", function() return #vim.diagnostic.get(0) == 1 end)
  assert(vim.diagnostic.get(0)[1].message:find("`quiet` needs"))
  vim.api.nvim_buf_set_lines(0, -2, -1, false, {})
  wait("it is gone", function() return #vim.diagnostic.get(0) == 0 end)

  vim.fn.search("describe(")
  vim.lsp.buf.definition()
  wait("the cursor is on the definition", line_has("export fn describe"))
  wait("the server is attached there", is_attached)

  vim.o.completeopt = "menuone,noinsert"
  vim.fn.search("quantity")
  vim.api.nvim_input("cwqu<C-x><C-o>")
  wait("a menu is shown", function() return vim.fn.pumvisible() == 1 end)
  vim.api.nvim_input("<C-y><Esc>")
  wait("the field is completed", line_has("line.quantity)"))
  wait("the typing is over", function() return vim.fn.mode() == "n" end)

  vim.fn.search("describe")
  vim.lsp.buf.rename("tell")
  wait("the name has changed", line_has("fn tell"))
  vim.cmd.wall()
end

vim.schedule(coroutine.wrap(function()
  local is_done, failure = pcall(work)
  io.stderr:write(tostring(failure or ""))
  vim.cmd(is_done and "quitall!" or "cquit")
end))
