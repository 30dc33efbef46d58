// Finds the conditions of the projections and controllers, and puts a switch on each.
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import ts from 'typescript';

const FOLDERS = ['src/projections', 'src/engine/controllers'];

export interface Condition {
  readonly file: string;
  readonly line: number;
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

const { SyntaxKind } = ts;

const COMPARISONS = new Set([
  SyntaxKind.EqualsEqualsEqualsToken,
  SyntaxKind.ExclamationEqualsEqualsToken,
  SyntaxKind.LessThanToken,
  SyntaxKind.LessThanEqualsToken,
  SyntaxKind.GreaterThanToken,
  SyntaxKind.GreaterThanEqualsToken,
  SyntaxKind.InKeyword,
]);

const isJunction = (node: ts.Node): node is ts.BinaryExpression =>
  ts.isBinaryExpression(node) &&
  (node.operatorToken.kind === SyntaxKind.AmpersandAmpersandToken ||
    node.operatorToken.kind === SyntaxKind.BarBarToken);

const isNegation = (node: ts.Node): boolean =>
  ts.isPrefixUnaryExpression(node) && node.operator === SyntaxKind.ExclamationToken;

const isCompound = (node: ts.Node): boolean =>
  isJunction(node) || isNegation(node) || ts.isParenthesizedExpression(node);

/** Is it only asked whether it is true? */
function isTested(node: ts.Node): boolean {
  const { parent } = node;
  if (ts.isIfStatement(parent) || ts.isWhileStatement(parent)) return parent.expression === node;
  if (ts.isConditionalExpression(parent) || ts.isForStatement(parent)) {
    return parent.condition === node;
  }
  return isNegation(parent) || (isCompound(parent) && isTested(parent));
}

/** A comparison, a test, or a boolean operand. Of `a && !b`, the conditions are `a` and `b`. */
function isCondition(node: ts.Node, checker: ts.TypeChecker): boolean {
  if (!ts.isExpression(node) || isCompound(node)) return false;
  if (ts.isBinaryExpression(node) && COMPARISONS.has(node.operatorToken.kind)) return true;
  if (isTested(node)) return true;
  return (
    isJunction(node.parent) &&
    (checker.getTypeAtLocation(node).flags & ts.TypeFlags.BooleanLike) !== 0
  );
}

export function findConditions(): Condition[] {
  const files = FOLDERS.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
  ).filter((file) => file.endsWith('.ts'));
  const program = ts.createProgram(files, {
    strict: true,
    target: ts.ScriptTarget.ESNext,
    module: ts.ModuleKind.NodeNext,
    types: [],
  });
  const checker = program.getTypeChecker();
  const conditions: Condition[] = [];
  for (const file of files.sort()) {
    const source = program.getSourceFile(resolve(file));
    source?.forEachChild(function visit(node) {
      if (isCondition(node, checker)) {
        const start = node.getStart();
        const line = source.getLineAndCharacterOfPosition(start).line + 1;
        const text = node.getText().replace(/\s+/g, ' ');
        conditions.push({ file, line, text, start, end: node.end });
      }
      if (!ts.isTypeNode(node)) node.forEachChild(visit);
    });
  }
  return conditions;
}

/** Passes each of the file's conditions through `mutated`, with its place in the list. */
export function withSwitches(file: string, text: string, conditions: readonly Condition[]): string {
  const insertions = conditions.flatMap(({ file: own, start, end }, index) =>
    resolve(own) === file ? [[start, ` mutated(${index}, `] as const, [end, ')'] as const] : [],
  );
  return insertions
    .sort(([a], [b]) => a - b)
    .reduceRight((code, [at, added]) => code.slice(0, at) + added + code.slice(at), text);
}
