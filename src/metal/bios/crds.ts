import { definitions } from '../../kube/builtin.ts';
import type { Cache } from '../../kube/cache.ts';
import type { Caches } from '../../kube/caches.ts';
import type { KubeObject, Resource } from '../../kube/objects.ts';

/** Whose CRD serves a kind. The chart makes the same test in _bios.tpl. */
export class InstalledCrd {
  readonly name: string;
  readonly cache: Cache<KubeObject>;

  constructor(caches: Caches, { plural }: Resource) {
    this.name = `${plural}.metal.ironcore.dev`;
    this.cache = caches.watch(definitions, { name: this.name, metadataOnly: true });
  }

  get definition(): KubeObject | undefined {
    return this.cache.get(this.name);
  }

  get foreign(): boolean {
    if (!this.definition) return false;
    const { labels, annotations } = this.definition.metadata;
    // Applying metal-operator's CRD over ours leaves our label on it.
    return (
      labels?.['app.kubernetes.io/part-of'] !== 'instar' || !!annotations?.['controller-gen.kubebuilder.io/version']
    );
  }

  /** Calls the listener whenever `foreign` changes. */
  onChangeOfOwner(listener: () => void): void {
    let foreign = this.foreign;
    this.cache.onChange(() => {
      if (foreign === this.foreign) return;
      foreign = this.foreign;
      listener();
    });
  }
}
