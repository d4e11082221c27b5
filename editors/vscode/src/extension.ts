// Starts `sfnd lsp`, and runs a test in a terminal. All else is the server's.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// Sailfin's own extension calls the language `sfn`, and either may claim a file.
const LANGUAGES = ["sailfin", "sfn"];
const RUN_TEST = "sfnd.runTest";

let client: LanguageClient | undefined;
let lastRestart = Promise.resolve();

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const outputChannel = vscode.window.createOutputChannel("Sailfin (sfnd)");
  // One at a time, so that two servers never run.
  const restart = () => (lastRestart = lastRestart.then(() => start(outputChannel)));
  context.subscriptions.push(
    outputChannel,
    vscode.commands.registerCommand("sfnd.restart", restart),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("sfnd.path")) await restart();
    }),
  );
  await restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  await running?.dispose().catch(() => undefined);
}

function program(): string {
  return vscode.workspace.getConfiguration("sfnd").get<string>("path") || "sfnd";
}

async function start(outputChannel: vscode.OutputChannel): Promise<void> {
  await deactivate();
  client = new LanguageClient(
    "sfnd",
    "Sailfin (sfnd)",
    { command: program(), args: ["lsp"] },
    {
      documentSelector: LANGUAGES.map((language) => ({ scheme: "file", language })),
      outputChannel,
      middleware: {
        executeCommand: (command, args, next): unknown =>
          command === RUN_TEST ? runTest(vscode.Uri.parse(String(args[0])), String(args[1])) : next(command, args),
      },
    },
  );
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(`Cannot start "${program()} lsp". Install sfnd, or set sfnd.path.`);
  }
}

async function runTest(file: vscode.Uri, name: string): Promise<void> {
  // Tests run from the disk.
  await vscode.workspace.saveAll();
  const folder = vscode.workspace.getWorkspaceFolder(file);
  const cwd = (folder?.uri ?? vscode.Uri.joinPath(file, "..")).fsPath;
  // VS Code would expand a `${...}` in a task's arguments, so only what precedes one is matched.
  const [filter = ""] = name.split("${");
  const execution = new vscode.ProcessExecution(program(), ["test", "-k", filter, file.fsPath], { cwd });
  const scope = folder ?? vscode.TaskScope.Workspace;
  await vscode.tasks.executeTask(new vscode.Task({ type: "sfnd" }, scope, "test", "sfnd", execution, []));
}
