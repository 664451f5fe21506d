import type { RdbType } from '../rdb/format.ts';
import type { AuxData, RedisModule } from './redis-module.ts';
import type { TypeDefinition } from './type-definition.ts';
import type { TypeId } from './value.ts';

/** The types that one server has. */
export class TypeRegistry {
  readonly all: TypeDefinition[] = [];
  readonly modules = new Set<RedisModule>();
  readonly auxData: AuxData[] = [];
  private readonly byId: TypeDefinition[] = [];
  private readonly byRdbType: (TypeDefinition | undefined)[] = [];
  private readonly byModuleName = new Map<string, TypeDefinition>();

  add(definition: TypeDefinition): void {
    const { reads } = definition.stored;
    this.all.push(definition);
    if (definition.module !== undefined) this.modules.add(definition.module);
    this.byId[definition.kind.type] = definition;
    if (typeof reads === 'string') this.byModuleName.set(reads, definition);
    else for (const type of reads) this.byRdbType[type] = definition;
  }

  withId(id: TypeId): TypeDefinition {
    return this.byId[id];
  }

  reading(type: RdbType): TypeDefinition | undefined {
    return this.byRdbType[type];
  }

  readingModule(name: string): TypeDefinition | undefined {
    return this.byModuleName.get(name);
  }
}
