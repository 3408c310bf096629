# The schema of each Java type that LeafType spells, apart from enums.
String: {type: string}
boolean: {type: boolean}
int: {type: integer, minimum: 0}
Integer: {type: integer, minimum: 0}
Version: {type: string, pattern: '^v?[0-9]{1,4}\.[0-9]{1,4}(\.[0-9]{1,4}([-+][0-9A-Za-z.+_-]{1,64})?)?$'}
IntOrPercent: {x-kubernetes-int-or-string: true, pattern: '^[0-9]{1,9}%?$', minimum: 0, maximum: 999999999}
Ref: {type: string}
Selector: {type: string}
Instant: {type: string, format: date-time}
Duration: {type: string, pattern: '^(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h|d))+)$'}
MaintenanceWindow: {type: string}
Map<String,String>: {type: array, items: {type: string}}
Map<Ref,Integer>: {type: array, items: {type: object, properties: {workload: {type: string}, pods: {type: integer}}}}
