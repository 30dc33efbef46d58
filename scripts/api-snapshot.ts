// Lists what the built package exports, with each declaration, so that a change shows in review.
import { readFileSync } from 'node:fs';
import ts from 'typescript';

const printer = ts.createPrinter({ removeComments: true });

function entryPoints(): [specifier: string, declarations: string][] {
  const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
  return Object.entries<string>(exports)
    .filter(([, target]) => target.endsWith('.js'))
    .map(([path, target]) => [path.replace('.', 'kubetape'), target.replace(/js$/, 'd.ts')]);
}

/** Inferred types, such as those of machines and codecs, run to pages; their first line will do. */
const DECLARATION_CHARS_MAX = 2500;

function declarationOf(symbol: ts.Symbol): string {
  const texts = (symbol.declarations ?? []).map((node) => {
    const text = printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile());
    const isInferred = ts.isVariableDeclaration(node) && text.length > DECLARATION_CHARS_MAX;
    return isInferred ? `${text.split('\n')[0]?.slice(0, 80)} …` : text;
  });
  return texts.join('\n').replace(/^export (declare )?/gm, '');
}

/** Each entry point's exports by name, as the symbols that declare them. */
function exportsByEntry(): [specifier: string, exports: Map<string, ts.Symbol>][] {
  const entries = entryPoints();
  const files = entries.map(([, file]) => file);
  const program = ts.createProgram(files, { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  const resolve = (symbol: ts.Symbol): ts.Symbol =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

  return entries.map(([specifier, file]) => {
    const source = program.getSourceFile(file);
    const module = source && checker.getSymbolAtLocation(source);
    if (!module) throw new Error(`${file} is missing: run npm run build`);
    const symbols = checker.getExportsOfModule(module).sort((a, b) => (a.name < b.name ? -1 : 1));
    return [specifier, new Map(symbols.map((symbol) => [symbol.name, resolve(symbol)]))];
  });
}

export const exportedNames = (): string[] =>
  exportsByEntry().flatMap(([, exports]) => [...exports.keys()]);

export function apiSnapshot(): string {
  const sections = exportsByEntry().map(([specifier, exports]) =>
    [`// ${specifier}`, ...[...exports.values()].map(declarationOf)].join('\n\n'),
  );
  return `${sections.join('\n\n\n')}\n`;
}
