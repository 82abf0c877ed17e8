import type { Problem } from '../../errors.ts';

/** The common modules whose conda package has another name. */
const PACKAGES = new Map(
  Object.entries({
    attr: 'attrs',
    Bio: 'biopython',
    bs4: 'beautifulsoup4',
    Crypto: 'pycryptodome',
    cv2: 'py-opencv',
    dateutil: 'python-dateutil',
    docx: 'python-docx',
    duckdb: 'python-duckdb',
    fitz: 'pymupdf',
    igraph: 'python-igraph',
    mpl_toolkits: 'matplotlib',
    msgpack: 'msgpack-python',
    osgeo: 'gdal',
    PIL: 'pillow',
    pptx: 'python-pptx',
    pywt: 'pywavelets',
    skimage: 'scikit-image',
    sklearn: 'scikit-learn',
    tables: 'pytables',
    torch: 'pytorch',
    yaml: 'pyyaml',
  }),
);

export interface MissingModule {
  name: string;
  /** It is in the standard library, of which the bundled Python lacks a few modules. */
  standard: boolean;
}

/** Says which package to add for a module that could not be imported. */
export function missingPackage({ name, standard }: MissingModule, hasPackages: boolean): Problem | undefined {
  if (standard && hasPackages) return undefined;
  const wanted = standard ? 'python' : (PACKAGES.get(name) ?? name.toLowerCase());
  const advice = hasPackages
    ? `If it is a package, add ${wanted} to --with or to the environment's file.`
    : `If it is a package, add: --with ${wanted}`;
  return {
    code: 'job-import',
    message: `No module named '${name}'. ${advice}`,
    detail: { fault: 'package', field: 'packages', name, package: wanted },
  };
}
