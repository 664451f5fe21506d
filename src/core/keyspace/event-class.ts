/** The classes of `notify-keyspace-events`, each as its letter there. */
export enum EventClass {
  String = '$',
  List = 'l',
  Set = 's',
  SortedSet = 'z',
  Hash = 'h',
  Stream = 't',
  Array = 'a',
  Module = 'd',
  Generic = 'g',
  Expired = 'x',
  Evicted = 'e',
  KeyMiss = 'm',
  New = 'n',
  Overwritten = 'o',
  TypeChanged = 'c',
}
